// A GoogleTest program with one test of each kind that `poolproof check --gtest` must get right.
#include <gtest/gtest.h>

#include <condition_variable>
#include <deque>
#include <fcntl.h>
#include <thread>

struct Environment : testing::Environment {
    void SetUp() override {
        made = new int;
        if (getenv("NO_DEVICE"))
            GTEST_SKIP() << "there is no device";
    }
    void TearDown() override {
        delete made;
    }
    int *made = nullptr;
};

TEST(Leaks, BlockDescriptorAndThread) {
    EXPECT_NE(new int[10], nullptr);
    EXPECT_GE(open("/dev/null", O_RDONLY), 0);
    pthread_t thread;
    pthread_create(
        &thread, nullptr, [](void *) -> void * { return nullptr; }, nullptr);
}

TEST(Leaks, Reachable) {
    static std::vector<std::string> log;
    log.emplace_back();
}

TEST(Leaks, ReachableInChunks) {
    static std::deque<std::pair<long, long>> log;
    log.emplace_back();
}

TEST(Leaks, WhenItCannotBeRepeated) {
    static int runs;
    EXPECT_NE(new int[10], nullptr);
    EXPECT_EQ(++runs, 1);
}

TEST(Sound, MakesStateOnce) {
    static bool made = new std::thread([] { pause(); }) && new int;
    EXPECT_TRUE(made);
}

TEST(Sound, FillsCache) {
    static std::deque<std::string> cache;
    cache.emplace_back(100, 'x');
    if (cache.size() > 40)
        cache.pop_front();
}

TEST(Slow, FillsCache) {
    static std::deque<std::string> cache;
    cache.emplace_back(100, 'x');
    if (cache.size() > 26)
        cache.pop_front();
    usleep(100000);
}

TEST(Sound, CannotBeRepeated) {
    static int runs;
    EXPECT_EQ(++runs, 1);
}

TEST(Sound, Allocates) {
    std::vector<std::string> words(2, std::string(100, 'x'));
    EXPECT_EQ(words[1].size(), 100U);
}

TEST(Faulty, IgnoresAllocation) {
    char *volatile block = static_cast<char *>(malloc(8));
    *block = 0;
    free(block);
}

TEST(Faulty, Asserts) {
    EXPECT_EQ(1, 2) << "on purpose";
}

static void run_on_thread(void (*task)()) {
    std::thread([=] { task(); }).join();
}

TEST(InTask, One) {
    run_on_thread([] { abort(); });
}

TEST(InTask, Other) {
    std::thread([] { abort(); }).join();
}

TEST(Odd, PrintsSummary) {
    puts("[  PASSED  ] 0 tests.");
}

struct Failing : testing::Test {
    void TestBody() override {
        FAIL();
    }
};

TEST(Faulty, LosesWakeUp) {
    std::mutex lock;
    std::condition_variable woken;
    bool done = false;
    std::thread thread([&] {
        usleep(500);
        std::lock_guard<std::mutex> guard(lock);
        done = true;
        woken.notify_one();
    });
    std::unique_lock<std::mutex> guard(lock);
    if (!done) {
        guard.unlock();
        guard.lock();
        woken.wait(guard);
    }
    guard.unlock();
    thread.join();
}

static void die_on_thread() {
    std::thread(abort).join();
}

TEST(SoundDeathTest, Fast) {
    EXPECT_DEATH(die_on_thread(), "");
    EXPECT_EXIT(exit(new int ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(SoundDeathTest, ThreadSafe) {
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
    std::thread([] {}).join();
    EXPECT_DEATH(die_on_thread(), "");
    EXPECT_EXIT(exit(new int ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(FaultyDeathTest, Survives) {
    EXPECT_DEATH({}, "");
}

TEST(Absent, Skips) {
    GTEST_SKIP() << "not today";
}

TEST(Absent, DISABLED_Fails) {
    FAIL();
}

struct Valued : testing::TestWithParam<const char *> {};

TEST_P(Valued, IsShort) {
    EXPECT_LT(strlen(GetParam()), 4U);
}

INSTANTIATE_TEST_SUITE_P(Words, Valued, testing::Values("a", "two\nlines."));

template <typename Type> struct Typed : testing::Test {};
using Types = testing::Types<char, int>;
TYPED_TEST_SUITE(Typed, Types, );

TYPED_TEST(Typed, IsSmall) {
    EXPECT_EQ(sizeof(TypeParam), 1U);
}

int main(int count, char **words) {
    printf("Loading.\n  plugins\nready: ");
    testing::InitGoogleTest(&count, words);
    for (const char *name : {"Größe", "two-words"})
        testing::RegisterTest("Odd", name, nullptr, nullptr, __FILE__, __LINE__,
                              []() -> testing::Test * { return new Failing; });
    testing::AddGlobalTestEnvironment(new Environment);
    return RUN_ALL_TESTS();
}
