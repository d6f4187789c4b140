<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.profviewer.profviewer</id>
  <metadata_license>CC0-1.0</metadata_license>
  <name>profviewer</name>
  <summary>Read CPU profiles and compare builds, offline</summary>
  <description>
    <p>
      Opens CPU profiles from samply, Firefox, perf and other profilers. It shows call trees,
      timelines and flame graphs, the source and assembly of hot functions, and what changed
      between two builds, down to the instruction.
    </p>
  </description>
  <launchable type="desktop-id">profviewer.desktop</launchable>
  <provides>
    <binary>profviewer</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
