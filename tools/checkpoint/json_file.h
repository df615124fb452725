// The JSON files of a model's folder, as Python writes them: a number may be NaN or Infinity.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

namespace wavecast::checkpoint {

// Throws unless the file holds an object.
nlohmann::json read_json(const std::filesystem::path& path);

std::string json_text(const nlohmann::json& json);

// The member's text, or an empty string if there is no such text.
std::string text_at(const nlohmann::json& json, const char* key);

}  // namespace wavecast::checkpoint
