#include "cli/sections/sections.hpp"

#include "section_list.hpp"

namespace cuprofile::cli {

// One declaration for all the functions of the list.
MakeSection CUPROFILE_SECTIONS;

std::vector<Section> sections_of(const Profile& profile, Extent extent) {
  std::vector<Section> sections;
  for (MakeSection* make : {CUPROFILE_SECTIONS}) sections.push_back(make(profile, extent));
  return sections;
}

}  // namespace cuprofile::cli
