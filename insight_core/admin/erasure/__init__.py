"""Forgetting a member, and letting old messages go. docs/privacy.md says what that reaches."""

from insight_core.admin.erasure.members import finish_erasures, forget, opt_in, request_erasure
from insight_core.admin.erasure.naming import check_account
from insight_core.db.erasures import erasure_count, is_forgotten

__all__ = [
    "check_account",
    "erasure_count",
    "finish_erasures",
    "forget",
    "is_forgotten",
    "opt_in",
    "request_erasure",
]
