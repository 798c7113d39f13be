import { readFileSync } from 'node:fs';

const file = process.env.DISCORD_OPENAPI;
const spec =
  file && JSON.parse(readFileSync(file, 'utf8'), (key, value) => (isEmptyEnum(key, value) ? undefined : value));
const Ajv = spec && (await import('ajv/dist/2020.js')).Ajv2020;
const ajv =
  spec && new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
ajv?.addSchema({ components: spec.components }, 'discord');
const checks = new Map();

/** Ajv refuses to compile one. */
function isEmptyEnum(key: string, value) {
  return key === 'enum' && Array.isArray(value) && value.length === 0;
}

/** What Discord's OpenAPI file has against a request. Without DISCORD_OPENAPI, which names that file, nothing. */
export function specProblem(route: string, query: object, body: unknown): string | undefined {
  if (!spec) return undefined;
  const [method, path] = route.split(' ');
  const operation = spec.paths[path]?.[method.toLowerCase()];
  if (!operation) return 'there is no such operation';
  const unknown = Object.keys(query).find((key) => !operation.parameters?.some(({ name }) => name === key));
  if (unknown) return `it takes no ${unknown}`;
  if (body === undefined) return undefined;
  let schema = operation.requestBody?.content['application/json']?.schema;
  if (!schema) return 'it takes no body';
  // The union for a webhook's post also admits an edit, which has no name to check.
  if (route === 'POST /webhooks/{webhook_id}/{webhook_token}') [schema] = schema.anyOf;
  if (!checks.has(route))
    checks.set(route, ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"discord#/'))));
  const check = checks.get(route);
  return check(body) ? undefined : ajv.errorsText(check.errors).slice(0, 500);
}
