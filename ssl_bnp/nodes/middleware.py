"""Sets Fast DDS up so that a suspended subscriber holds up no other. config/fastdds.xml says how."""

import os
from pathlib import Path

from ament_index_python.packages import get_package_share_directory

CONFIG = Path(get_package_share_directory("ssl_bnp"), "config")
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_USERS_CHOICES = (_PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


def use_default_profile() -> None:
    """Call before `rclpy.init`. A set-up of the user's own stands, since it may have turned shared memory off."""
    if not any(map(os.environ.get, _USERS_CHOICES)) and not Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        os.environ[_PROFILE] = str(CONFIG / "fastdds.xml")
