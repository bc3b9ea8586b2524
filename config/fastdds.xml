<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's usual two transports, with room in shared memory for whole frames. Its default
     segment of 512 kB loses nearly every best-effort 1280 x 720 image. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy_shm</transport_id>
      <type>SHM</type>
      <maxMessageSize>4194304</maxMessageSize>
      <segment_size>12582912</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <!-- A new process is sent every endpoint at once. What overflows comes seconds later. -->
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="lego_sorter" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>roomy_shm</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- A command that misses a node's first answer waits for this, by default for 3 s. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
      <!-- Since version 3 each new process asks for every type's description, which ROS has. -->
      <propertiesPolicy>
        <properties>
          <property><name>fastdds.type_propagation</name><value>disabled</value></property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
</profiles>
