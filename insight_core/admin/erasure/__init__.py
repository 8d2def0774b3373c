"""Forgetting a member, and letting old messages go. docs/privacy.md says what that reaches."""

from insight_core.admin.erasure.members import finish_erasures, forget, opt_in
from insight_core.db.erasures import erasure_count, is_forgotten

__all__ = ["erasure_count", "finish_erasures", "forget", "is_forgotten", "opt_in"]
