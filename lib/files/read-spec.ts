import { dirname, isAbsolute, join } from 'node:path';
import * as v from 'valibot';
import { checkSpec, clusterSpecSchema } from '../plan/internal';
import type { Catalog } from '../catalog/types';
import type { ClusterSpec } from '../plan/spec/cluster-spec';
import { SpecError } from '../plan/validation/problems';
import { InputError } from './errors';
import { lockPathOf, readLockIfAny } from './read-lock';
import { inputName, readText } from './disk';
import { refuseOtherText } from './input-kind';
import { readCatalog } from './read-catalog';
import { type Document, readDocument } from './document';
import { LIMITS } from './syntax';

const { entries } = clusterSpecSchema as v.GenericSchema & { readonly entries: v.ObjectEntries };

/** A spec as a file holds it. Its lock is a file of its own. */
export const specFileSchema = v.strictObject({
  $schema: v.optional(v.string()),
  ...Object.fromEntries(Object.entries(entries).filter(([key]) => key !== 'lock')),
  catalog: v.optional(v.pipe(v.string(), v.minLength(1))),
});

const NOT_IN_A_SPEC =
  'Add-ons, access, tags, volumes and AMIs are not in the spec. They are props of SizedCluster: see stack.ts in the starter.';

export interface SpecFile {
  readonly spec: ClusterSpec;
  /** Gives the file's lines to the problems that planning finds. */
  readonly check: Document['check'];
}

/** Reads a YAML or JSON spec as the command does, with the lock beside it if there is one. A malformed one throws a `SpecError` with file and line. */
export function readSpec(path: string): ClusterSpec {
  return parseSpec(readText(path, LIMITS.bytes), path).spec;
}

/** `override` replaces the catalog that the spec names. */
export function parseSpec(text: string, path: string, override?: Catalog): SpecFile {
  try {
    const { value, check } = readDocument(text, inputName(path), specFileSchema, NOT_IN_A_SPEC);
    const spec = check(() => specOf(value, dirname(path), override));
    const lock = path === '-' ? undefined : readLockIfAny(lockPathOf(path));
    return { spec: { ...spec, ...(lock && { lock }) }, check };
  } catch (error) {
    // A hundred unknown fields would not tell the user that this is another tool's file.
    refuseOtherText(text, 'spec', inputName(path));
    throw error;
  }
}

function specOf(value: Document['value'], folder: string, override?: Catalog): ClusterSpec {
  if ('lock' in value) {
    const remedy = 'Remove it: `eks-headroom lock` writes a file of its own, beside this one.';
    throw new SpecError([{ path: ['lock'], message: 'A spec file holds no lock.', remedy }]);
  }
  const catalog = override ?? (value.catalog === undefined ? undefined : namedCatalog(value.catalog, folder));
  const fields = Object.entries(value).filter(([key]) => key !== '$schema' && key !== 'catalog');
  return checkSpec({ ...Object.fromEntries(fields), ...(catalog && { catalog }) });
}

function namedCatalog(name: unknown, folder: string): Catalog {
  const refusal = (message: string): SpecError =>
    new SpecError([{ path: ['catalog'], message, remedy: "Give a catalog file's path, from the spec's folder." }]);
  if (typeof name !== 'string' || name === '') throw refusal('It is not a path.');
  try {
    // A spec that was written on Windows must work elsewhere too.
    return readCatalog(isAbsolute(name) ? name : join(folder, name.replaceAll('\\', '/')));
  } catch (error) {
    throw error instanceof InputError ? refusal(error.message) : error;
  }
}
