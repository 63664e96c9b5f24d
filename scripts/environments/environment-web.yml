# What tests the page: a browser and its driver.
channels:
  - conda-forge
dependencies:
  - firefox=157.0
  - geckodriver=0.37.1
  - alsa-lib=1.2.16.1 # Firefox's package leaves these three to the system, which on a server lacks them.
  - dbus=1.16.2
  - gtk3=3.24.52
