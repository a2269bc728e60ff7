"""The handlers that all views share, grouped by job.

They import views and popups only as they open them, which keeps the workspace's start-up short.
"""
