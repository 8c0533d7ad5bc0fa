const common = {
  testEnvironment: 'node',
  transform: { '\\.ts$': ['ts-jest', { diagnostics: { ignoreCodes: [151002] } }] },
  moduleNameMapper: {
    '^cdktf-eks-headroom$': '<rootDir>/lib/index.ts',
    '^cdktf-eks-headroom/plan$': '<rootDir>/lib/plan/index.ts',
  },
  roots: ['<rootDir>/test', '<rootDir>/examples'],
  setupFilesAfterEnv: ['<rootDir>/test/support/fast-tokens.ts'],
};

/** A folder of tests that need the rig's tools. */
const withTools = (name, globalSetup) => ({
  ...common,
  displayName: name,
  testRegex: `/test/${name}/.*\\.test\\.ts$`,
  globalSetup: `<rootDir>/test/${name}/${globalSetup}`,
  setupFilesAfterEnv: ['<rootDir>/test/deploy/rig/patience.ts'],
});

module.exports = {
  projects: [
    {
      ...common,
      displayName: 'unit',
      testRegex: '\\.test\\.ts$',
      testPathIgnorePatterns: ['<rootDir>/test/(deploy|release|toolchains|upstream)/'],
    },
    withTools('deploy', 'rig/global-setup.ts'),
    withTools('release', 'global-setup.ts'),
    withTools('toolchains', 'global-setup.ts'),
    // These need binaries that environment variables name, so .ci/run leaves them out.
    { ...common, displayName: 'upstream', testRegex: '/test/upstream/.*\\.test\\.ts$' },
  ],
};
