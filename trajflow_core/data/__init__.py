"""Trips in memory and on disk, requests for new ones, and regions."""
