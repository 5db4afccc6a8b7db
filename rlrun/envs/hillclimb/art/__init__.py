"""The drawing of Hill Climb. Only these modules import pygame."""
