// Has nlohmann's JSON library write and parse some records.
#include <iostream>
#include "json.hpp"

int main() {
    nlohmann::json all;
    for (int id = 0; id < 5000; id++)
        all.push_back({{"id", id}, {"description", std::string(40 + id % 30, 'x')}, {"tags", {1, 2.5}}});
    size_t count = 0;
    for (int round = 0; round < 15; round++) count += nlohmann::json::parse(all.dump(2)).size();
    std::cout << count << " records\n";
}
