"""The permission engine for coding agents."""

__version__ = "0.1.0"
__all__ = [
    "Answer",
    "Decision",
    "Engine",
    "Guard",
    "Problem",
    "QueueApprover",
    "Request",
    "Rule",
    "TerminalApprover",
    "WebhookApprover",
    "resolve",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.decision import Decision
    from layerperm.engine import Engine, resolve
    from layerperm.guard.approvers import QueueApprover, WebhookApprover
    from layerperm.guard.gate import Guard
    from layerperm.guard.request import Answer, Request
    from layerperm.guard.terminal import TerminalApprover
    from layerperm.model import Problem, Rule
else:
    # Every hook call imports this package, so each name is loaded when it is first used.
    _MODULES = {
        "Answer": "guard.request",
        "Guard": "guard.gate",
        "QueueApprover": "guard.approvers",
        "Request": "guard.request",
        "TerminalApprover": "guard.terminal",
        "WebhookApprover": "guard.approvers",
        "Decision": "decision",
        "Engine": "engine",
        "Problem": "model",
        "Rule": "model",
        "resolve": "engine",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'layerperm' has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(f"layerperm.{_MODULES[name]}", fromlist=[name]), name)
        return value

    def __dir__():
        return [*globals(), *_MODULES]
