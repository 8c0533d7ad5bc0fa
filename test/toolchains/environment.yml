# Other programs that users run the library with. `npm run test:toolchains` installs them into .tools/toolchains.
channels:
  - conda-forge
dependencies:
  # The oldest that conda-forge has of those that the manual allows.
  - terraform=1.7.5
  - opentofu=1.11.5
  - nodejs=24.11.1
