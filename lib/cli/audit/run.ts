import { existsSync } from 'node:fs';
import { SEVERITIES } from '../../audit/findings';
import { didYouMean } from '../../catalog/nearest';
import { InputError } from '../../files/errors';
import { Context } from '../context';
import { catalogOf, type CommonFlags, checkOutputs } from '../options';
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
  const { save, html, emitSpec } = flags;
  const inputs = [...inputFiles(flags), flags.catalog, flags.kubeconfig];
  checkOutputs({ '--save': save, '--html': html, '--emit-spec': emitSpec }, inputs);
  // People edit a spec, and the audit cannot make those edits again.
  if (emitSpec !== undefined && existsSync(emitSpec) && !emitSpec.startsWith('/dev/')) {
    throw new InputError(`${emitSpec} exists, and --emit-spec replaces no file. Remove it, or name another.`);
  }
  const catalog = catalogOf(flags);
  const result = await auditSource(flags, { ...catalog, acknowledge: acknowledged(flags) }, context);
  const fails = flags.strict ? ['error', 'warning'] : ['error'];
  if (result.findings.some(({ severity }) => fails.includes(severity))) context.exitCode = 1;

  if (flags.json) context.printJson(result);
  else context.print(flags.markdown ? formatMarkdown(result) : formatText(result, context));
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
