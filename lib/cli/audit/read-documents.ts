import { LineCounter, parseAllDocuments } from 'yaml';
import { AuditInputError } from '../../audit/inventory/inventory';
import { SAVE_SUBNETS } from '../../audit/inventory/subnets';
import { SHOW_COMMAND } from '../../audit/terraform/document';
import { decodeText, inputName, MIB, readInputBytes } from '../../files/disk';
import { InputError, messageOf } from '../../files/errors';
import { refuseOtherKind, refuseOtherText } from '../../files/input-kind';
import { LIMITS, PASTED } from '../../files/syntax';
import { safe } from '../../report/text';
import { Context } from '../context';

// Below the longest string that Node can hold.
const MAX_BYTES = 400 * MIB;

const REMEDIES = {
  terraform: `${SHOW_COMMAND}.`,
  snapshot: 'Save a snapshot with `eks-headroom audit --cluster NAME --save FILE`.',
  eksctl: 'Give the file that you pass to `eksctl create cluster -f`.',
  manifests: 'Give YAML manifests, or the output of `kubectl get -o json`.',
  subnets: `${SAVE_SUBNETS}.`,
};

type Kind = keyof typeof REMEDIES;

/** Only programs write these, and always as JSON. */
const JSON_ONLY: readonly Kind[] = ['terraform', 'snapshot'];

/** What people pass in place of JSON, by how it starts. The first that matches names it. */
const NOT_JSON = [
  [/^$/, 'is empty, as when the command that should write it failed.'],
  [/^\{\s*"@level"/, 'is the log of `terraform plan -json`, not the plan itself.'],
  [/^\[command]/, "has the lines that setup-terraform's wrapper adds around the JSON. Set `terraform_wrapper: false`."],
  [/Terraform (will perform|used the selected)|^# [\w.["\]-]+:$|No changes\./m, "is Terraform's output for people."],
  [/^\s*(resource|module|provider|variable|terraform)\s+["{]/m, 'is Terraform configuration, not JSON.'],
  [/^\{/, 'is truncated or damaged JSON, as when a pipe or a download breaks off.'],
] as const;

/** Gives `read` the documents of a file, or says what it is instead. No message quotes it, since plans hold secrets. */
export async function readDocuments<T>(
  path: string,
  kind: Kind,
  context: Context,
  read: (all: unknown[]) => T,
): Promise<T> {
  const name = inputName(path);
  const bytes = await readInputBytes(path, context.streams.stdin, MAX_BYTES);
  if (bytes.subarray(0, 4).equals(Buffer.from('PK\x03\x04'))) {
    throw new InputError(`${name} is a zip archive, as Terraform's binary plan file is. ${REMEDIES.terraform}`);
  }
  if (bytes[0] === 0x1f && bytes[1] === 0x8b)
    throw new InputError(`${name} is compressed. Run \`gunzip\` on it first.`);
  const text = decodeText(bytes, name, REMEDIES[kind]);
  const documents = parse(text, kind, name);
  refuseOtherKind(documents, kind, name);
  try {
    return read(documents);
  } catch (error) {
    throw error instanceof AuditInputError ? new InputError(`${name}: ${safe(error.message)}`) : error;
  }
}

function parse(text: string, kind: Kind, name: string): unknown[] {
  try {
    return [JSON.parse(text)];
  } catch {
    // JSON objects with `---` between them are YAML.
    const isYaml = !/^\s*(\{\s*"|$)/.test(text) || /^---\s*$/m.test(text);
    if (!JSON_ONLY.includes(kind) && isYaml) return parseYaml(text.replace(/\r\n?/g, '\n'), kind, name);
    refuseOtherText(text, kind, name);
    const start = text.trim().slice(0, 4096);
    const [, problem = 'is not JSON.'] = NOT_JSON.find(([pattern]) => pattern.test(start)) ?? [];
    throw new InputError(`${name} ${problem} ${REMEDIES[kind]}`);
  }
}

/** As kubectl and eksctl read it: YAML 1.1, in which `yes` is true and `<<` merges. */
function parseYaml(text: string, kind: Kind, name: string): unknown[] {
  if (text.length > LIMITS.bytes) {
    throw new InputError(`${name} is over the limit of ${LIMITS.bytes / MIB} MiB for YAML. Save it as JSON.`);
  }
  const template = /^[^#"'\n]*?(^|[:-]) *\{\{/m.exec(text);
  if (template && /\{\{-? *(\.(Values|Release)|include|range|toYaml)\b/.test(text)) {
    throw new InputError(`${name} is a Helm template. Give the output of \`helm template\`.`);
  }
  if (/^(SUBNETS\t|\| +DescribeSubnets +\|)/m.test(text)) {
    throw new InputError(`${name} is the AWS CLI's text or table output. ${REMEDIES.subnets}`);
  }
  for (const [pattern, problem, remedy] of PASTED) {
    const offset = text.search(pattern);
    if (offset >= 0) throw new InputError(`${name}:${text.slice(0, offset).split('\n').length}: ${problem} ${remedy}`);
  }
  const lineCounter = new LineCounter();
  const options = { version: '1.1', uniqueKeys: false, prettyErrors: false, logLevel: 'silent', lineCounter } as const;
  return parseAllDocuments(text, options).flatMap((document): unknown[] => {
    const refuse = (offset: number, problem: string): InputError =>
      new InputError(
        `${name}:${lineCounter.linePos(offset).line}: This is not valid YAML (${problem}). ${REMEDIES[kind]}`,
      );
    const [error] = document.errors;
    if (error) throw refuse(error.pos[0], error.code.toLowerCase().replaceAll('_', ' '));
    try {
      return document.contents === null ? [] : [document.toJS({ maxAliasCount: LIMITS.values })];
    } catch (aliasError) {
      throw refuse(document.range[0], messageOf(aliasError));
    }
  });
}
