// Writes docs/api.md from the source's comments (npm run api:write), or checks that it is what they give (npm run api).
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { FINDINGS } from '../../lib/plan/finding-codes';
import { ROOT } from '../build';
import { commentOf, type Declaration, membersOf, publicDeclarations } from './declarations';
import { section, table } from './markdown';

const PAGE = join(ROOT, 'docs/api.md');

const INTRODUCTION = `# API reference

<!-- Generated from the comments in lib/. To change it, edit those and run \`npm run api:write\`. -->

[The spec](#the-spec) · [Constructs](#constructs) · [Props and options](#props-and-options) · [Functions](#functions) ·
[Plans and other data](#plans-and-other-data) · [Finding codes](#finding-codes)

Import from \`cdktf-eks-headroom\`. The planner's functions and types are also in \`cdktf-eks-headroom/plan\`, which loads
no cdktf. A name with \`?\` is optional, and every field is read-only.`;

const FINDING_CODES = `## Finding codes

[Findings](sizing.md#findings) says what each severity does. An error marked final cannot be acknowledged.
[The audit](audit.md#findings) has further codes.`;

const CHAPTERS = ['The spec', 'Constructs', 'Props and options', 'Functions', 'Plans and other data'] as const;
/** Where a reader starts. The rest of a chapter is in alphabetical order. */
const FIRST = ['ClusterSpec', 'NodeGroupSpec', 'SizedCluster', 'SizedClusterProps', 'DeploymentOptions', 'ClusterPlan'];

function chapterOf(declaration: Declaration): (typeof CHAPTERS)[number] {
  const { fileName } = declaration.getSourceFile();
  if (ts.isFunctionDeclaration(declaration)) return 'Functions';
  if (/lib\/(plan\/spec|catalog)\//.test(fileName)) return 'The spec';
  if (!/lib\/(constructs|render)\//.test(fileName)) return 'Plans and other data';
  return ts.isClassDeclaration(declaration) ? 'Constructs' : 'Props and options';
}

function inReadingOrder(declarations: readonly Declaration[]): Declaration[] {
  const rank = ({ name }: Declaration): number => (FIRST.includes(name.text) ? FIRST.indexOf(name.text) : FIRST.length);
  return declarations.toSorted((a, b) => rank(a) - rank(b) || a.name.text.localeCompare(b.name.text, 'en'));
}

/** The classes, functions, fields and methods that have no sentence. */
function undocumented(declarations: readonly Declaration[]): string[] {
  return declarations.flatMap((declaration) => {
    const name = declaration.name.text;
    const isValue = ts.isClassDeclaration(declaration) || ts.isFunctionDeclaration(declaration);
    const hasMembers = ts.isClassDeclaration(declaration) || ts.isInterfaceDeclaration(declaration);
    const bare = (hasMembers ? membersOf(declaration) : []).filter((member) => !commentOf(member).text);
    return [
      ...(isValue && !commentOf(declaration).text ? [name] : []),
      ...bare.map((member) => `${name}.${member.name?.getText()}`),
    ];
  });
}

function reference(declarations: readonly Declaration[]): string {
  const names = new Set(declarations.filter((each) => !ts.isFunctionDeclaration(each)).map(({ name }) => name.text));
  const chapters = CHAPTERS.flatMap((title) => [
    `## ${title}`,
    ...inReadingOrder(declarations.filter((each) => chapterOf(each) === title)).map((each) => section(each, names)),
  ]);
  const codes = Object.entries(FINDINGS).map(([code, { severity, fatal, meaning }]) => [
    `\`${code}\``,
    fatal ? `${severity}, final` : severity,
    meaning,
  ]);
  return `${[INTRODUCTION, ...chapters, FINDING_CODES, table(['Code', 'Severity', 'Meaning'], codes)].join('\n\n')}\n`;
}

function main(check: boolean): void {
  const declarations = publicDeclarations(join(ROOT, 'lib'));
  const text = reference(declarations);
  if (!check) writeFileSync(PAGE, text);
  const problems = undocumented(declarations).map((name) => `${name} is public, and needs a doc comment.`);
  if (readFileSync(PAGE, 'utf8').replaceAll('\r\n', '\n') !== text)
    problems.push('docs/api.md is not what the comments in lib/ give. Run `npm run api:write`.');
  for (const problem of problems) console.error(problem);
  if (problems.length > 0) process.exitCode = 1;
}

main(process.argv.includes('--check'));
