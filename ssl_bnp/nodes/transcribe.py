"""An example to copy: prints who said what, and from where. It needs `separate:=true`, and Whisper."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

from ssl_bnp.msg import TurnAudio

Recogniser = Callable[[np.ndarray], str]  # from mono float32 at 16 kHz


def whisper(model: str, language: str) -> Recogniser:
    """`model` is a folder, or a name on the Hugging Face Hub to download once. The audio stays on this machine."""
    from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

    logging.set_verbosity_error()
    processor = WhisperProcessor.from_pretrained(model)
    network = WhisperForConditionalGeneration.from_pretrained(model)
    options = {"language": language} if language else {}

    def recognise(samples: np.ndarray) -> str:
        features = processor(samples, sampling_rate=16000, return_tensors="pt").input_features
        return str(processor.batch_decode(network.generate(features, **options), skip_special_tokens=True)[0])

    return recognise


def print_turn(message: TurnAudio, recognise: Recogniser) -> None:
    turn = message.turn
    if message.data and (text := recognise(np.asarray(message.data)).strip()):
        distance = "" if math.isnan(turn.distance) else f", {turn.distance:.1f} m away"
        print(f"Talker {turn.id} at {round(math.degrees(turn.azimuth))} degrees{distance}: {text}", flush=True)


def transcribe(node: Node) -> int:
    model = str(node.declare_parameter("model", "openai/whisper-base").value)
    language = str(node.declare_parameter("language", "").value)  # such as en; empty: Whisper tells
    # Turns wait in the subscription's queue while Whisper loads or works.
    node.create_subscription(TurnAudio, "turn_audio", lambda message: print_turn(message, recognise), 50)
    try:
        recognise = whisper(model, language)
        recognise(np.zeros(16000, np.float32))  # a wrong language shows now, not at the first turn
    except ImportError as error:
        print(f"This example needs Whisper: pip install transformers torch ({error})", file=sys.stderr)
        return 2
    except (OSError, ValueError) as error:
        print(f"Cannot use the model {model}: {error}", file=sys.stderr)
        return 2
    node.get_logger().info("waiting for turns; localization needs separate:=true")
    rclpy.spin(node)
    return 0


def main() -> int:
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        return transcribe(Node("transcribe"))
    return 0
