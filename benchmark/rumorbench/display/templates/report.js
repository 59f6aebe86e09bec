const PAGE = 25;
const controls = document.querySelector(".controls");
const { search, outcome, label, attack } = controls.elements;
const more = document.querySelector("#more");
const posts = [...document.querySelectorAll("#posts > li")];
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");
let shown = PAGE;

// A search finds a post by its id, by its own words, and by those of each attacked form.
const readings = posts.map((post) => {
  const forms = [...post.querySelectorAll(".text")].flatMap((text) =>
    ["INS", "DEL"].map((left) =>
      [...text.childNodes].map((node) => (node.nodeName === left ? "" : node.textContent)).join(""),
    ),
  );
  return [post.querySelector(".id").textContent, ...forms].map(plain).join("\n");
});

function filter() {
  const query = plain(search.value).trim();
  let found = 0;
  posts.forEach((post, at) => {
    const wanted =
      readings[at].includes(query) &&
      ["", post.dataset.outcome].includes(outcome.value) &&
      ["", post.dataset.label].includes(label.value) &&
      ["", ...post.dataset.attacks.split(" ")].includes(attack.value);
    post.hidden = !wanted || ++found > shown;
  });
  document.querySelector("#found").textContent = `${found} of ${posts.length} posts`;
  more.hidden = found <= shown;
}

function restart() {
  shown = PAGE;
  filter();
}

controls.hidden = false;
controls.addEventListener("input", restart);
controls.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => {
  shown *= 4;
  filter();
});
for (const word of document.querySelectorAll(".swaps button")) {
  word.addEventListener("click", () => {
    controls.reset();
    search.value = word.textContent;
    outcome.value = "flipped";
    restart();
    search.focus();
  });
}
addEventListener("pageshow", filter);
filter();
