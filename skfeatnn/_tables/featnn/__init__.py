"""Averaged networks on thermometer codes and constructed features."""
