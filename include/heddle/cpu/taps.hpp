// The reader of a window whose taps are axes, as `im2col` lays them out.
#pragma once

#include <heddle/cpu/window.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail::on_cpu {

/// The image under the tap that the block's coordinates name. All taps share the rows that it
/// reads.
template <class T>
lines<T> read_tap(const void* node, block_source<T> image, T fill, const block_window& window,
                  const block& b, T* out) {
  const auto tap = [&](const window_axis& a) {
    return a.letter == '\0' ? 0 : b.at(a.tap_letter());
  };
  const auto input = [&](const window_axis& a) { return a.input(b.at(a.letter), tap(a)); };
  const auto& [far, near] = window.outer;
  const window_axis& along = window.along;
  const index y = window.down.letter == '\0' ? 0 : input(window.down);
  if (!far.has_input(input(far)) || !near.has_input(input(near)) || !window.down.has_input(y)) {
    fill_lines(b, fill, out);
    return {out, b.pitch()};
  }
  const moved_coordinate far_place(b, far.letter);
  const moved_coordinate near_place(b, near.letter);
  const moved_coordinate column(b, b.along);
  far_place.set(input(far));
  near_place.set(input(near));
  const index own = tap(along);
  const bool shares = along.taps <= along.taps_in(b);
  const index reach = shares ? (along.taps - 1) * along.dilation : 0;
  const index most = along.outputs_in(b, reach);
  for (index done = 0; done < b.count; done += most) {
    const index outputs = lesser(most, b.count - done);
    column.set(along.input(column.original() + done, shares ? 0 : own));
    const block inputs = b.with_count(static_cast<int>(((outputs - 1) * along.stride) + 1 + reach));
    lines<T> row = row_ring<T>(node, image, inputs, window.down.letter, window.kept_rows())
                       .row(y, y / window.down.dilation, along.extent, fill);
    row.data += shares ? own * along.dilation : 0;
    take_lines(b.with_count(static_cast<int>(outputs)), row, along.stride, out + done);
  }
  return {out, b.pitch()};
}

template <is_window Node, class Scope>
  requires(!has_any<taps_for<typename Node::policy_type::sets>, typename Scope::line_axes>)
struct block_reader<Node, Scope> {
  using value = typename Node::value_type;
  using policy = typename Node::policy_type;

  static lines<value> read(const void* self, const block& b, value* out) {
    const Node& n = *static_cast<const Node*>(self);
    if (b.over(policy::uses::letters).across != '\0')
      return source_of<Scope>(n).read_plane_by_plane(b, out);
    const auto& image = nth<0>(n.children);
    return read_tap(self, source_of<typename Scope::elsewhere>(image),
                    fill_as<value>(n.policy.outside),
                    {b, n.policy.window, image.shape, typename policy::sets{}}, b, out);
  }
};

}  // namespace heddle::detail::on_cpu
