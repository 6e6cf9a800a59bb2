const searchBox = document.getElementById("search");
searchBox.addEventListener("input", () => {
  searched = searchBox.value.trim().toLowerCase();
  for (const refresh of onSearch) refresh();
});
