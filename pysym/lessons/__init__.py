"""Lessons: one readable program from episodes in symbols or in English."""
