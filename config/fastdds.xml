<?xml version="1.0" encoding="UTF-8"?>
<!--
  Shared memory that holds whole images. Fast DDS's own 512 kB is less than one 640x480 frame,
  so most best-effort frames are lost. It is the publisher that needs this: the nodes of
  acanet_ros load it themselves, and docs/troubleshooting.md shows how to give it to a camera.

  Only Fast DDS reads this file: under Cyclone DDS or Zenoh it does nothing.

  It adds one transport that never leaves the machine, and leaves the network ones as they are,
  so a localhost-only set-up stays so.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>acanet_large_shm</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="acanet_large_messages" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>acanet_large_shm</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
