/* What the C and C++ libraries do in their own code. Before C++20 that is most of std::string. */
#include "../specimens/specimen.h"

#include <cstdio>
#include <future>
#include <locale>
#include <string>
#include <unistd.h>

static std::string texts[2] = {"one", "other"};
static int total;

SPECIMEN(unseen, string_appended_to) {
    race([] { texts[0] += "ab"; }, [] { texts[!buggy] += "cd"; });
}

SPECIMEN(unseen, string_copied_while_assigned) {
    race([] { texts[!buggy] = std::string(texts[0]).substr(1); },
         [] { assert(std::string(texts[0]).find('e') != std::string::npos); });
}

/* The facet caches each answer, with no lock. */
SPECIMEN(unseen, characters_narrowed) {
    auto narrow = [] {
        assert(std::use_facet<std::ctype<char>>(std::locale()).narrow('a', 0) == 'a');
        if (buggy)
            total++;
    };
    race(narrow, narrow);
}

struct comma : std::numpunct<char> {
    volatile char point = ',';
    ~comma() override {
        point = 0;
    }
    char do_decimal_point() const override {
        return point;
    }
};

static void use_locale(const std::locale *locale) {
    assert(std::use_facet<std::numpunct<char>>(*locale).decimal_point() == ',');
    delete locale;
    if (buggy)
        total++;
}

SPECIMEN(unseen, facet_destroyed_by_its_last_locale) {
    static auto *one = new std::locale(std::locale(), new comma), *other = new std::locale(*one);
    race([] { use_locale(one); }, [] { use_locale(other); });
}

SPECIMEN(unseen, stream_function_called_under_its_lock) {
    cookie_io_functions_t functions = {};
    functions.write = [](void *, const char *, size_t size) {
        total++;
        return static_cast<ssize_t>(size);
    };
    static FILE *stream = fopencookie(nullptr, "w", functions);
    setvbuf(stream, nullptr, _IONBF, 0);
    /* Sleep orders nothing, but keeps them from waiting for the lock out of the scheduler's sight.
     */
    race(
        [] {
            fputs("first", stream);
            if (buggy) {
                sleep(2);
                total++;
            }
        },
        [] {
            sleep(1);
            fputs("second", stream);
            if (buggy)
                total++;
        });
}

struct farewell {
    ~farewell() {
        total++;
    }
};

SPECIMEN(unseen, future_ready_at_thread_exit) {
    static auto *promise = new std::promise<int>;
    std::future<int> future = promise->get_future();
    start(1, [] {
        static thread_local farewell last;
        if (buggy)
            promise->set_value(7);
        else
            promise->set_value_at_thread_exit(7);
        delete promise;
    });
    sched_yield();
    int value = future.get();
    assert(value == 7 && total <= 1);
    join_all();
}
