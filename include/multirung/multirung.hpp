// The whole C++ interface.
#pragma once

#include <multirung/analysis.hpp>
#include <multirung/corrections.hpp>
#include <multirung/federated.hpp>
#include <multirung/field.hpp>
#include <multirung/flux.hpp>
#include <multirung/gradient.hpp>
#include <multirung/heat.hpp>
#include <multirung/learning.hpp>
#include <multirung/matrix.hpp>
#include <multirung/model.hpp>
#include <multirung/problem.hpp>
#include <multirung/report.hpp>
#include <multirung/slides.hpp>
#include <multirung/solver.hpp>
#include <multirung/sparse.hpp>
#include <multirung/transport.hpp>
