from .pipeline import solve as solve
from .readers import read_model as read_model
from .result import Result as Result
from .result import Status as Status
from .selection.evaluation import Evaluation as Evaluation
from .selection.evaluation import evaluate as evaluate
from .single_constraint import encode_linear as encode_linear
