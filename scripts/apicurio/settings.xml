<?xml version="1.0" encoding="UTF-8"?>
<!-- Apicurio's POMs name other repositories than Maven's default one. Nothing is fetched from them. -->
<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0">
  <mirrors>
    <mirror>
      <id>no-other-repositories</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>file:///nonexistent</url>
    </mirror>
  </mirrors>
</settings>
