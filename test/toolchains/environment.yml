# Other programs that users run the library with. `npm run test:toolchains` installs them into .tools/toolchains.
channels:
  - conda-forge
dependencies:
  # The oldest that conda-forge has of those that the manual allows.
  - terraform=1.7.5
  - opentofu=1.11.5
  - nodejs=24.11.1
  # For CDK Terrain, whose bindings pin newer providers than CDKTF's. These are the nearest that conda-forge has.
  - terraform-provider-aws=6.46.0
  - terraform-provider-kubernetes=3.1.0
  - terraform-provider-helm=3.1.2
