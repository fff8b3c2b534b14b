// The server's API. Addresses are relative to the page's, which holds the token.

export class ApiError extends Error {
  /** `status` is 0 if the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch {
    throw new ApiError("lookonce label is not running. Confirmed photos are saved; start it again to go on.", 0);
  }
  if (!response.ok) {
    const answer = await response.json().catch(() => ({ error: response.statusText }));
    throw new ApiError(answer.error, response.status);
  }
  return response;
}

async function call(method, path, body) {
  return (await request(path, { method, body: body && JSON.stringify(body) })).json();
}

export const api = {
  state: () => call("GET", "state"),
  photos: () => call("GET", "photos"),
  photo: (id) => call("GET", `photos/${id}`),
  next: (leaving) => call("POST", "next", { leaving }),
  confirm: (id, boxes, version) => call("PUT", `photos/${id}`, { boxes, version }),
  addClass: (name) => call("POST", "classes", { name }),
  renameClass: (id, name) => call("PUT", `classes/${id}`, { name }),
  picture: async (id, kind) => createImageBitmap(await (await request(`photos/${id}/${kind}.jpg`)).blob()),
};
