from .planner import search as search
from .warming import warm_up as warm_up
