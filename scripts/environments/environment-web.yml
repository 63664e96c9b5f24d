# A browser and its driver, for the tests of the page.
channels:
  - conda-forge
dependencies:
  - firefox=157.0
  - geckodriver=0.37.1
  - alsa-lib=1.2.16.1 # Firefox's package expects these three from the system, but servers lack them.
  - dbus=1.16.2
  - gtk3=3.24.52
