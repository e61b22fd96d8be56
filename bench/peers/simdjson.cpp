// The least that a table needs, with simdjson's fastest interface: the durations of a trace's
// complete events, summed by name. Prints how many events that was.
#include <simdjson.h>

#include <cstdio>
#include <string_view>
#include <unordered_map>

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    simdjson::padded_string text = simdjson::padded_string::load(argv[1]);
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document trace = parser.iterate(text);
    std::unordered_map<std::string_view, double> totals_us;
    size_t events = 0;
    for (simdjson::ondemand::object event : trace["traceEvents"]) {
        if (std::string_view(event["ph"]) != "X")
            continue;
        std::string_view name = event["name"];
        totals_us[name] += double(event["dur"]);
        events++;
    }
    std::printf("%zu\n", events);
    return 0;
}
