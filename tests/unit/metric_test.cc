// SPDX-License-Identifier: GPL-2.0-or-later
#include "results/metric.h"

#include <gtest/gtest.h>

#include <cmath>

#include "results/quantity.h"

namespace pvslice {
namespace {

TEST(CatalogueTest, KnowsUnitsAndDirections) {
  const RunHeader header = {.throughput_unit = "requests/s"};
  EXPECT_EQ(DescribeMetric("offered_rate", header).unit, "requests/s");
  EXPECT_EQ(DescribeMetric("latency_p999", header).better, Better::kLower);
  EXPECT_TRUE(IsCatalogued("generator_late_p99"));
  EXPECT_FALSE(IsCatalogued("qps"));
  EXPECT_EQ(DescribeMetric("qps", header).better, Better::kNeither);
  EXPECT_EQ(DescribeMetric("qps", header).title, "qps");
}

TEST(CatalogueTest, HeaderAddsMetricsAndOverridesOnlyWhatItGives) {
  const RunHeader header = {.metrics = {{"qps", "req/s", "higher", "queries"},
                                        {"latency_p99", "ms"}}};
  const Metric added = DescribeMetric("qps", header);
  EXPECT_EQ(added.better, Better::kHigher);
  EXPECT_EQ(added.title, "queries");
  EXPECT_LT(added.position, DescribeMetric("throughput", header).position);
  const Metric changed = DescribeMetric("latency_p99", header);
  EXPECT_EQ(changed.unit, "ms");
  EXPECT_EQ(changed.better, Better::kLower);
}

TEST(QuantityTest, NumbersKeepThreeSignificantDigits) {
  EXPECT_EQ(FormatNumber(1234567.8), "1,234,568");
  EXPECT_EQ(FormatNumber(-12.34), "-12.3");
  EXPECT_EQ(FormatNumber(0.01234), "0.0123");
  EXPECT_EQ(FormatNumber(9.999), "10.0");
  EXPECT_EQ(FormatNumber(-0.0), "0");
  EXPECT_EQ(FormatNumber(NAN), "n/a");
}

TEST(QuantityTest, TimesAndSlowRatesChangeTheirUnit) {
  EXPECT_EQ(FormatQuantity(11900, "µs"), "11.9 ms");
  EXPECT_EQ(FormatQuantity(999.9, "us"), "1.00 ms");
  EXPECT_EQ(FormatQuantity(0.25, "ms"), "250 µs");
  EXPECT_EQ(FormatQuantity(2500, "ms"), "2.50 s");
  EXPECT_EQ(FormatQuantity(0.4, "runs/s"), "0.400 runs/s");
  EXPECT_EQ(FormatQuantity(0.02, "runs/s"), "1.20 runs/min");
  EXPECT_EQ(FormatQuantity(0.001, "runs/s"), "3.60 runs/h");
  EXPECT_EQ(FormatQuantity(11900, "bytes"), "11,900 bytes");
  EXPECT_EQ(FormatQuantity(3, ""), "3.00");
}

TEST(QuantityTest, FiguresSideBySideShareAUnitWhileThatCanBeRead) {
  EXPECT_EQ(FormatQuantity(500, "µs", 11900), "0.500 ms");
  EXPECT_EQ(FormatQuantity(5, "µs", 11900), "5.00 µs");
}

}  // namespace
}  // namespace pvslice
