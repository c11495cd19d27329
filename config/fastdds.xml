<?xml version="1.0" encoding="UTF-8"?>
<!-- The nodes' default profile for Fast DDS.

  All of a process's messages pass through one segment of shared memory, and those for a suspended subscriber stay
  there. The default 512 kB then fragment until no audio frame fits, and every subscriber goes without. A segment
  of 8 MB has the slack to recycle them. The transports that ROS sets up, and so its discovery range, stay in force.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>ssl_bnp_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>8388608</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ssl_bnp" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>ssl_bnp_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
