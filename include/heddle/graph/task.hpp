// A task: an output, and the tree that goes into it.
#pragma once

namespace heddle::detail {

/// The size of tasks that are joined, which is well within CUDA's limit on a kernel's parameters.
inline constexpr int most_joined_bytes = 20'000;

/// A tree of the output's element type, to be evaluated at each of the output's points.
template <class Out, class Tree>
struct task {
  using out_type = Out;
  using tree_type = Tree;

  Out out;
  Tree tree;
};

template <class Out, class Tree>
task<Out, Tree> make_task(const Out& out, const Tree& tree) {
  return {out, tree};
}

}  // namespace heddle::detail
