import { readFileSync } from 'node:fs';

/** Each says what GitHub's OpenAPI file has against a request or an answer, if anything. */
export interface Spec {
  request(route: string, query: URLSearchParams, body: unknown): string | undefined;
  answer(route: string, status: number, body: unknown): string | undefined;
}

let loading: Promise<Spec> | undefined;

/** Undefined unless GITHUB_OPENAPI names that file. */
export function loadSpec() {
  const file = process.env.GITHUB_OPENAPI;
  if (file) loading ??= load(file);
  return loading;
}

async function load(file: string): Promise<Spec> {
  const { paths, components } = JSON.parse(readFileSync(file, 'utf8'), toJsonSchema);
  const { Ajv } = await import('ajv');
  const options = { strict: false, validateFormats: false, validateSchema: false, inlineRefs: false };
  const ajv = new Ajv({ ...options, code: { optimize: false } });
  ajv.addSchema({ components: { schemas: components.schemas } }, 'github');
  const resolve = (part) => (part?.$ref ? components[part.$ref.split('/')[2]][part.$ref.split('/')[3]] : part);
  const operationOf = (route: string) => paths[route.split(' ')[1]]?.[route.split(' ')[0].toLowerCase()];
  const jsonOf = (part) => resolve(part)?.content?.['application/json']?.schema;
  const complaint = (schema, value) => (ajv.validate(schema, value) ? undefined : ajv.errorsText().slice(0, 500));

  return {
    request(route, query, body) {
      const operation = operationOf(route);
      if (!operation) return 'there is no such operation';
      const parameters = (operation.parameters ?? []).map(resolve).filter((each) => each.in === 'query');
      for (const [key, value] of query) {
        const schema = parameters.find(({ name }) => name === key)?.schema;
        if (!schema) return `it takes no ${key}`;
        const wrong = complaint(schema, ['integer', 'boolean'].includes(schema.type) ? JSON.parse(value) : value);
        if (wrong) return `${key}: ${wrong}`;
      }
      const schema = jsonOf(operation.requestBody);
      if (!schema) return body === undefined ? undefined : 'it takes no body';
      return complaint(schema, body) ?? unknownKey(schema, body);
    },
    answer(route, status, body) {
      const response = operationOf(route)?.responses[status];
      // The file leaves out refusals that any operation can give.
      if (!response) return status >= 400 ? undefined : `it never answers ${status}`;
      const schema = jsonOf(response);
      return schema && complaint(schema, body);
    },
  };
}

/** GitHub ignores a key that it does not know, so a misspelt one would go unnoticed. */
function unknownKey(schema, value): string | undefined {
  if (Array.isArray(value)) return value.map((item) => unknownKey(schema.items ?? {}, item)).find(Boolean);
  if (!schema.properties || typeof value !== 'object' || value === null) return undefined;
  return Object.keys(value)
    .map((key) => (schema.properties[key] ? unknownKey(schema.properties[key], value[key]) : `it takes no ${key}`))
    .find(Boolean);
}

/** OpenAPI 3.0 has `nullable`, which Ajv takes only beside a `type` and without an `enum`. */
function toJsonSchema(key: string, value) {
  if (key === '$ref' && value.startsWith('#/components/schemas/')) return `github${value}`;
  if (typeof value?.nullable !== 'boolean') return value;
  const { nullable, ...schema } = value;
  if (!nullable) return schema;
  return schema.type && !schema.enum ? value : { anyOf: [{ type: 'null' }, schema] };
}
