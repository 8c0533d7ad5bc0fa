import { LineCounter, parseAllDocuments } from 'yaml';
import { at } from '../../audit/inventory/json-values';
import { SAVE_SUBNETS } from '../../audit/inventory/subnets';
import { SHOW_COMMAND } from '../../audit/terraform/document';
import { decodeText, inputName, MIB, readInputBytes } from '../../files/disk';
import { InputError, messageOf } from '../../files/errors';
import { refuseOtherKind, refuseOtherText } from '../../files/input-kind';
import { LIMITS, PASTED } from '../../files/syntax';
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

/** Parses a file into its documents, or says what it is instead. No message quotes it, since plans and state hold secrets. */
export async function readDocuments(path: string, kind: Kind, context: Context): Promise<unknown[]> {
  const name = inputName(path);
  const bytes = await readInputBytes(path, context.streams.stdin, MAX_BYTES);
  if (bytes.subarray(0, 4).equals(Buffer.from('PK\x03\x04'))) {
    const file = /^[\w./-]{2,}$/.test(path) ? path : 'FILE';
    throw new InputError(
      `${name} is a zip archive, as Terraform's binary plan file is. ` +
        `Run \`terraform show -json ${file} > plan.json\` and pass that to --terraform-plan.`,
    );
  }
  if (bytes[0] === 0x1f && bytes[1] === 0x8b)
    throw new InputError(`${name} is compressed. Run \`gunzip\` on it first.`);
  const text = decodeText(bytes, name, REMEDIES[kind]);
  const documents = parse(text, kind, name);
  refuseOtherKind(documents, kind, name);
  const mistyped = kind === 'manifests' ? documents.findIndex(isMistypedNodePool) : -1;
  if (mistyped >= 0) {
    const remedy = 'Give it `apiVersion: karpenter.sh/v1` and `kind: NodePool`.';
    throw new InputError(`${name}: Document ${mistyped + 1} looks like a NodePool. ${remedy}`);
  }
  return documents;
}

/** It would be passed over, and the cluster would fit without it. */
function isMistypedNodePool(object: unknown): boolean {
  const isNamedSo = at(object, 'kind') === 'NodePool' && String(at(object, 'apiVersion')).startsWith('karpenter.sh/');
  return !isNamedSo && at(object, 'spec', 'template', 'spec', 'nodeClassRef') !== undefined;
}

function parse(text: string, kind: Kind, name: string): unknown[] {
  try {
    return [JSON.parse(text)];
  } catch {
    // JSON objects with `---` between them are YAML.
    const isYaml = !/^\s*(\{\s*"|$)/.test(text) || /^---\s*$/m.test(text);
    if (!JSON_ONLY.includes(kind) && isYaml) return parseYaml(text.replace(/\r\n?/g, '\n'), kind, name);
    refuseOtherText(text, kind, name);
    throw new InputError(`${name} ${describe(text.trim())} ${REMEDIES[kind]}`);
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

function describe(text: string): string {
  const start = text.slice(0, 4096);
  if (text === '') return 'is empty, as when the command that should write it failed.';
  if (/^\{\s*"@level"/.test(start)) return 'is the log of `terraform plan -json`, not the plan itself.';
  if (start.startsWith('[command]')) {
    return "has the lines that setup-terraform's wrapper adds around the JSON. Set `terraform_wrapper: false`.";
  }
  if (/Terraform (will perform|used the selected)|^# [\w.["\]-]+:$|No changes\./m.test(start)) {
    return "is Terraform's output for people, not its JSON.";
  }
  if (/^\s*(resource|module|provider|variable|terraform)\s+["{]/m.test(start))
    return 'is Terraform configuration, not JSON.';
  if (!text.startsWith('{')) return 'is not JSON.';
  return 'is truncated or damaged JSON, as when a pipe or a download breaks off.';
}
