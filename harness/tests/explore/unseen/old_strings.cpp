/* In libstdc++'s old ABI, copies of a string share a text. Its count is changed both inline and by
 * the library. */
#define _GLIBCXX_USE_CXX11_ABI 0 // NOLINT(bugprone-reserved-identifier)

#include "../specimens/specimen.h"

#include <cstring>
#include <string>

SPECIMEN(unseen, text_freed_by_its_last_string) {
    static auto *one = new std::string(40, 'x'), *other = new std::string(*one);
    static volatile size_t lengths[2];
    race(
        [] {
            lengths[0] = strlen(one->c_str());
            one->assign("y");
            lengths[buggy] = 1;
        },
        [] {
            lengths[1] = strlen(other->c_str());
            delete other;
        });
    assert(lengths[0] && lengths[1]);
}
