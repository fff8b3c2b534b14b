// Draws the server's OpenAPI document as a page.

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function table(rows) {
  return element("table", ...rows.map((cells) => element("tr", ...cells.map((cell) => element("td", cell)))));
}

function typeOf(schema) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    return Object.assign(element("a", name), { href: `#${name}` });
  }
  return schema.items ? element("span", typeOf(schema.items), "[]") : [schema.type].flat().join(" or ");
}

function curlCommand(path, operation) {
  const words = ["curl"];
  if (operation.security?.length) words.push('-H "Authorization: Bearer $LOOKONCE_KEY"');
  if (operation.requestBody) words.push("-F file=@photo.jpg");
  return [...words, new URL(`.${path}`, location.href)].join(" ");
}

function describeOperation(path, method, operation) {
  const { summary, parameters, requestBody, responses } = operation;
  const parts = [element("h2", `${method.toUpperCase()} ${path}`), element("p", summary)];
  parts.push(element("pre", curlCommand(path, operation)));
  if (requestBody) parts.push(element("h3", "Body"), element("p", requestBody.description));
  if (parameters) {
    parts.push(
      element("h3", "Query"),
      table(parameters.map((each) => [each.name, typeOf(each.schema), each.description])),
    );
  }
  const rows = Object.entries(responses).map(
    ([status, { content, description }]) => [status, typeOf(content["application/json"].schema), description],
  );
  return element("section", ...parts, element("h3", "Responses"), table(rows));
}

function describeSchema([name, { properties }]) {
  const rows = Object.entries(properties).map(([field, schema]) => [field, typeOf(schema), schema.description]);
  return Object.assign(element("section", element("h3", name), table(rows)), { id: name });
}

const { info, paths, components } = await (await fetch("openapi.json")).json();
document.querySelector("main").append(
  element("p", `${info.description} Version ${info.version}.`),
  ...Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => describeOperation(path, method, operation))
  ),
  element("h2", "Records"),
  ...Object.entries(components.schemas).map(describeSchema),
);
