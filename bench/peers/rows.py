"""All the rows that have a peer."""

from jobs import JOBS
from layers import DECODERS, LAYERS
from networks import NETWORKS
from pipelines import PIPELINES

ROWS = JOBS | DECODERS | LAYERS | NETWORKS | PIPELINES
