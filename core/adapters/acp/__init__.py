"""Agent Client Protocol (ACP) client. Only `session`, `updates` and `announcements` import its SDK."""
