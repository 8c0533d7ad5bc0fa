const js = require('@eslint/js');
const tseslint = require('typescript-eslint');
const imports = require('./scripts/lint/imports');

const terraform = {
  regex: '^(cdktf|constructs|@cdktf/.*)$',
  message: 'Only lib/constructs imports cdktf, constructs or a provider.',
};
const providerRoot = {
  regex: '^@cdktf/provider-[a-z]+$',
  message: 'Import a provider by deep path: its root takes seconds to load.',
};
const io = {
  regex: '^((node:)?(fs|fs/promises|child_process|http|https|net)|@aws-sdk/.*|@kubernetes/.*)$',
  message: 'Only lib/cli and lib/files do I/O.',
};
const ioButFiles = { ...io, regex: '^((node:)?(child_process|http|https|net)|@aws-sdk/.*|@kubernetes/.*)$' };
const ownPackage = { regex: '^cdktf-eks-headroom(/|$)', message: 'Inside lib/, import by relative path.' };

/** A folder of lib/, the other folders that it may import, and the packages that it may not. */
function layer(name, uses, bans) {
  return {
    files: [`lib/${name}/**/*.ts`],
    rules: {
      'imports/only-from': ['error', [name, ...uses].map((folder) => `lib/${folder}`)],
      'no-restricted-imports': ['error', { patterns: [ownPackage, ...bans] }],
    },
  };
}

module.exports = tseslint.config(
  { ignores: ['**/dist', '**/cdktf.out', '.tools', 'coverage'] },
  js.configs.recommended,
  tseslint.configs.strict,
  { rules: { eqeqeq: 'error', 'no-restricted-imports': ['error', { patterns: [providerRoot] }] } },
  {
    files: ['lib/**/*.ts', 'examples/**/*.ts', 'scripts/**/*.ts'],
    ignores: ['**/*.test.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['lib/**/*.ts', 'scripts/**/*.ts'], plugins: { imports }, rules: { 'imports/no-cycles': 'error' } },
  layer('catalog', [], [terraform, io]),
  layer('plan', ['catalog'], [terraform, io]),
  layer('render', ['catalog', 'plan'], [terraform, io]),
  layer('report', ['catalog', 'plan'], [terraform, io]),
  layer('files', ['catalog', 'plan', 'report'], [terraform, ioButFiles]),
  layer('constructs', ['catalog', 'plan', 'render', 'files'], [providerRoot, io]),
  {
    // The one file of the constructs that touches the disk. The lock's format is pure, in lib/plan.
    files: ['lib/constructs/**/lock-file.ts'],
    rules: { 'no-restricted-imports': ['error', { patterns: [ownPackage, providerRoot, ioButFiles] }] },
  },
  {
    // Importing the library loads nothing of the command or the audit.
    files: ['lib/index.ts'],
    rules: {
      'imports/only-from': ['error', ['plan', 'render', 'report', 'files', 'constructs'].map((name) => `lib/${name}`)],
    },
  },
  layer('audit', ['catalog', 'plan'], [terraform, io]),
  layer('cli', ['catalog', 'plan', 'report', 'files', 'audit'], [terraform]),
  {
    files: ['test/**/*.ts', '**/*.test.ts'],
    rules: { '@typescript-eslint/no-explicit-any': 'off', '@typescript-eslint/no-non-null-assertion': 'off' },
  },
  {
    files: ['**/*.js'],
    languageOptions: { sourceType: 'commonjs', globals: { process: 'readonly', console: 'readonly' } },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
);
