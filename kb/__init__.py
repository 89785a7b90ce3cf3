"""The knowledge base: data types, their storage, and what writer and reader share."""

from kb.telemetry import disable_telemetry

disable_telemetry()  # here, since every module that imports such a library imports `kb` first
