// Writes spec.schema.json, for editors: npm run schema
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type JsonSchema, toJsonSchema } from '@valibot/to-json-schema';
import { specFileSchema } from '../lib/files/read-spec';

const ROOT = join(__dirname, '..');
export const SCHEMA_PATH = join(ROOT, 'spec.schema.json');

// What a file holds in place of the type's own field, or beside it.
const FILE_FIELDS = {
  $schema: 'Where an editor finds this schema.',
  catalog: 'The path of a file from `eks-headroom catalog refresh`, relative to this file.',
};

const TYPES = ['lib/plan/spec/cluster-spec.ts', 'lib/catalog/types.ts']
  .map((path) => readFileSync(join(ROOT, path), 'utf8'))
  .join('\n')
  .replaceAll('\r\n', '\n');

interface Field {
  readonly comment?: string;
  readonly type: string;
}

/** The fields of every interface that a type's text names, through aliases and `extends`. */
function fieldsOf(type: string): Record<string, Field> {
  const parts = (type.match(/\b[A-Z]\w+/g) ?? []).map((name) => {
    const alias = new RegExp(`export type ${name} = ([^;]+);`).exec(TYPES)?.[1];
    const [, parents = '', body = ''] =
      new RegExp(`export interface ${name} (.*)\\{\\n([^]*?)\\n\\}`).exec(TYPES) ?? [];
    const own = [...body.matchAll(/(?:\/\*\*([^]*?)\*\/\s*)?readonly (\w+)\??: ([^;]+);/g)];
    const fields = own.map(([, comment, field, fieldType]) => [field, { comment, type: fieldType }]);
    return { ...fieldsOf(alias ?? parents), ...Object.fromEntries(fields) };
  });
  return Object.assign({}, ...parts);
}

function prose(comment: string): string {
  return comment
    .replace(/\s*\n\s*\*?\s*/g, ' ')
    .replace(/@default (?:- )?(.*\S)/, 'Default: $1.')
    .trim();
}

/** Inlines the references, and adds each field's doc comment. */
function describe(schema: JsonSchema, type: string, definitions: JsonSchema['$defs']): JsonSchema {
  const inner = (child: unknown, childType = type): JsonSchema => describe(child as JsonSchema, childType, definitions);
  if (schema.$ref) return inner(definitions?.[schema.$ref.split('/').at(-1) ?? '']);
  const result = { ...schema };
  if (schema.anyOf) result.anyOf = schema.anyOf.map((option) => inner(option));
  if (schema.items) result.items = inner(schema.items);
  if (schema.properties) {
    const fields = fieldsOf(type);
    const properties = Object.entries(schema.properties).map(([name, child]) => {
      const { comment, type: fieldType = '' } = fields[name] ?? {};
      return [name, { ...(comment && { description: prose(comment) }), ...inner(child, fieldType) }];
    });
    return { ...result, properties: Object.fromEntries(properties), additionalProperties: false };
  }
  if (schema.additionalProperties) result.additionalProperties = inner(schema.additionalProperties);
  return result;
}

export function specJsonSchema(): JsonSchema {
  // JSON Schema cannot state the custom checks, such as a CIDR's alignment. The command makes them.
  const { $defs, $schema, ...generated } = toJsonSchema(specFileSchema, { ignoreActions: ['check'] });
  const schema = describe(generated, 'ClusterSpec', $defs);
  for (const [name, description] of Object.entries(FILE_FIELDS)) {
    Object.assign(schema.properties?.[name] ?? {}, { description });
  }
  return { $schema, title: 'cdktf-eks-headroom cluster spec', ...schema };
}

if (require.main === module) writeFileSync(SCHEMA_PATH, `${JSON.stringify(specJsonSchema(), undefined, 2)}\n`);
