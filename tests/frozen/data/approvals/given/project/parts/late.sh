#!/bin/bash
echo from the part
