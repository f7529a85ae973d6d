# What `rightful.algebra` exports. Type checkers read this file, and `__init__.py` imports each name on first use.

from .context import Context as Context
from .operators.actions import ReadyMeaning as ReadyMeaning
from .operators.actions import action_ready as action_ready
from .operators.actions import select_action as select_action
from .operators.aggregation import aggregate as aggregate
from .operators.claims import form_claim as form_claim
from .operators.contexts import assemble_context as assemble_context
from .operators.contexts import project_context as project_context
from .operators.evidence import admit as admit
from .operators.features import compute_feature as compute_feature
from .operators.meaning import interpret as interpret
from .operators.signals import rewrap as rewrap
from .operators.signals import signal as signal
from .operators.transport import transport as transport
from .purposes.loading import load_purpose as load_purpose
from .purposes.model import Purpose as Purpose
from .results import Control as Control
from .results import Emission as Emission
from .results import NoReading as NoReading
from .results import NoSignal as NoSignal
from .results import Rejection as Rejection
from .sandbox import Sandbox as Sandbox
