"""A voice for each talker, from the audio and the tracks."""
