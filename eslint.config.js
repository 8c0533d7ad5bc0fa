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

/** The parts of lib/plan, from the lowest. Each may import only those before it, so a spec passes each stage once. */
const PLANNER = [
  'util',
  'validation',
  'spec',
  'cluster-plan.ts',
  'finding-codes.ts',
  'network',
  'node',
  'check',
  'node-calculator.ts',
  'simulator',
  'groups',
  'cni',
  'placement',
  'model.ts',
  'findings',
  'output',
  'plan-cluster.ts',
  'changes',
];

/** What other layers may import of it: three entry modules, and the plain types and helpers below the first stage. */
const PLANNER_ENTRIES = ['index.ts', 'internal.ts', 'formulas.ts', ...PLANNER.slice(0, PLANNER.indexOf('network'))];

const inPlanner = (part) => `lib/plan/${part}`;

const stages = PLANNER.map((part, index) => ({
  files: [inPlanner(part.endsWith('.ts') ? part : `${part}/**/*.ts`)],
  rules: { 'imports/only-from': ['error', ['lib/catalog', ...PLANNER.slice(0, index + 1).map(inPlanner)]] },
}));

/** A folder of lib/, the other folders that it may import, and the packages that it may not. */
function layer(name, uses, bans) {
  const used = uses.flatMap((folder) => (folder === 'plan' ? PLANNER_ENTRIES.map(inPlanner) : `lib/${folder}`));
  return {
    files: [`lib/${name}/**/*.ts`],
    rules: {
      'imports/only-from': ['error', [`lib/${name}`, ...used]],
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
  stages,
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
  layer('cli', ['catalog', 'plan', 'render', 'report', 'files', 'audit'], [terraform]),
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
