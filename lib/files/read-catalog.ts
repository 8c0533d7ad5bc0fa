import type { Catalog } from '../catalog/types';
import { throwIfAny } from '../plan/validation/problems';
import { catalogSchema } from '../plan/internal';
import { schemaProblems } from '../plan/validation/schema-problems';
import { InputError } from './errors';
import { readText } from './disk';
import { readDocument } from './document';
import { LIMITS } from './syntax';

/** Reads a file that `eks-headroom catalog refresh` wrote, for a spec's `catalog`. */
export function readCatalog(path: string): Catalog {
  const text = readText(path, LIMITS.bytes);
  if (/^\s*\{\s*"InstanceTypes"/.test(text)) {
    throw new InputError(`${path} is AWS CLI output. Make a catalog of it: eks-headroom catalog refresh --from FILE`);
  }
  const written = asWritten(text);
  if (written) return written;
  const { value, check } = readDocument(text, path, catalogSchema);
  check(() => throwIfAny(schemaProblems(catalogSchema, value)));
  return value as unknown as Catalog;
}

/** An unedited catalog has no duplicate key and nothing to normalise, so the much faster JSON parser will do. */
function asWritten(text: string): Catalog | undefined {
  try {
    const catalog = JSON.parse(text) as Catalog;
    const untouched = formatCatalog(catalog) === text.replaceAll('\r\n', '\n');
    return untouched && schemaProblems(catalogSchema, catalog).length === 0 ? catalog : undefined;
  } catch {
    return undefined;
  }
}

/** One type a line, sorted, so that a refresh reads well as a diff. */
export function formatCatalog({ formatVersion, source, date, instanceTypes }: Catalog): string {
  const field = (name: string, value: unknown): string => `${JSON.stringify(name)}: ${JSON.stringify(value)}`;
  const head = Object.entries({ formatVersion, source, date }).map(([name, value]) => `  ${field(name, value)},\n`);
  const types = Object.keys(instanceTypes)
    .sort()
    .map((name) => `    ${field(name, instanceTypes[name])}`);
  return `{\n${head.join('')}  "instanceTypes": {\n${types.join(',\n')}\n  }\n}\n`;
}
