import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { SEVERITIES } from '../../audit/findings';
import { didYouMean } from '../../catalog/nearest';
import { refuseSameFile } from '../../files/disk';
import { InputError } from '../../files/errors';
import { Context } from '../context';
import { catalogOf, type CommonFlags } from '../options';
import { formatHtml, formatMarkdown, formatSpec, formatText } from './report';
import { auditSource, inputFiles, type SourceFlags, writeOutput } from './sources';

export interface AuditFlags extends CommonFlags, SourceFlags {
  readonly markdown?: boolean;
  readonly html?: string;
  readonly emitSpec?: string;
  readonly acknowledge?: readonly string[];
  readonly strict?: boolean;
}

export async function runAudit(flags: AuditFlags, context: Context): Promise<void> {
  checkOutputs(flags);
  const catalog = catalogOf(flags);
  const result = await auditSource(flags, { ...catalog, acknowledge: acknowledged(flags) }, context);
  const fails = flags.strict ? ['error', 'warning'] : ['error'];
  if (result.findings.some(({ severity }) => fails.includes(severity))) context.exitCode = 1;

  if (flags.json) context.printJson(result);
  else context.print(flags.markdown ? formatMarkdown(result) : formatText(result, context));
  const { html, emitSpec } = flags;
  if (html !== undefined) writeOutput(html, formatHtml(result, catalog), context);
  if (emitSpec !== undefined) writeOutput(emitSpec, formatSpec(result, emitSpec, flags.catalog), context);
}

function acknowledged({ acknowledge = [] }: AuditFlags): string[] {
  const known = Object.keys(SEVERITIES);
  const codes = acknowledge.flatMap((text) => text.split(',')).filter(Boolean);
  const unknown = codes.find((code) => !known.includes(code));
  if (unknown === undefined) return codes;
  throw new InputError(
    `${unknown} is not a finding code. ${didYouMean(unknown, known)}Copy the code from the finding.`,
  );
}

/** Before any work, so that minutes of reading are not lost to a typing error, and no file to a forgotten name. */
function checkOutputs(flags: AuditFlags): void {
  const { catalog, kubeconfig, save, html, emitSpec } = flags;
  const inputs = [...inputFiles(flags), catalog, kubeconfig].flatMap((path) => path ?? []);
  const taken = new Set<string>();
  for (const [flag, path] of Object.entries({ '--save': save, '--html': html, '--emit-spec': emitSpec })) {
    if (path === undefined) continue;
    if (/^-|^$/.test(path) || (flag === '--html' && /\.(ya?ml|json|tfstate)$/i.test(path))) {
      throw new InputError(`${flag} ${path} does not name a file for it. Give one after ${flag}.`);
    }
    for (const input of inputs) refuseSameFile(input, path);
    if (taken.has(resolve(path))) throw new InputError(`${path} is named for two outputs. Give each its own file.`);
    if (!existsSync(dirname(path))) throw new InputError(`Cannot write ${path}: no such folder. Check the path.`);
    taken.add(resolve(path));
  }
  // People edit a spec, and the audit cannot make those edits again.
  if (emitSpec !== undefined && existsSync(emitSpec) && !emitSpec.startsWith('/dev/')) {
    throw new InputError(`${emitSpec} exists, and --emit-spec replaces no file. Remove it, or name another.`);
  }
}
